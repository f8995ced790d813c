"""The functions that `import aspectstream` offers. The top `__init__.py` lists their names."""
