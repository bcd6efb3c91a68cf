"""Maximum likelihood: a `Model` meets data in a `Likelihood`, `maximum` fits it, and `working` writes that out."""
