"""`joint`: a table of joint probabilities or counts."""
