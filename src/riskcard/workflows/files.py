"""What each job writes into its folder. Nothing heavy is imported, since --help lists these."""

STUDY_FILES = ("model.json", "scores.csv", "validation.json", "report.html", "dossier.html")
REVIEW_FILES = ("review.html", "review.json", "review.csv")
COMPARISON_FILES = ("comparison.json", "comparison.html")
