"""Maximum a posteriori estimates, and the posterior around them."""
