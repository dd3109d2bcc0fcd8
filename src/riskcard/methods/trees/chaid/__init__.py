"""Chi-square automatic interaction detection."""
