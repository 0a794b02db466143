"""The index of events. It stores their kinds, times and pointers, and never their text."""
