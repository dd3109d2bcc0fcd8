"""`ALRM`: the adaptive logistic regression of the paper, as published."""
