"""Linear and logistic regression, as maximum likelihood and as MAP."""
