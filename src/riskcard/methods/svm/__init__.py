"""`SVM`: support vector machines on numbers, text columns, strings and graphs."""
