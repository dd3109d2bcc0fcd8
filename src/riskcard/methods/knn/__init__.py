"""`KNN`: nearest neighbours by Euclidean, Hamming or Gower distance."""
