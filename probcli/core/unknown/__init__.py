"""`--solve`: the value of one number of a problem at which its answer meets a target."""
