"""The dossier: one printable document of a study, which holds no client's row or name."""
