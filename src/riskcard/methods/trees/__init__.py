"""The tree methods, and the flat tree that they all predict with."""
