"""The HTML pages: what each view shows, its templates, styles and scripts."""
