"""Shows whether the profile works: replay, the effect report and evaluation."""
