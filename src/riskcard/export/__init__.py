"""What a model is stored or shipped as: model.json, SQL and a workbook."""
