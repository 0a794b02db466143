"""An invented history, for trying the real pipeline without sharing your own."""
