"""Chat models as proposers and predictors."""
