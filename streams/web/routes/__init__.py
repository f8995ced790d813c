"""The API's routes. Each one calls the query layer or the writer."""
