"""The flat tree that every tree method predicts with, and what those methods share."""
