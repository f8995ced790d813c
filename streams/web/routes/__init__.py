"""The routes. Each is a call to the query layer or to the writer."""
