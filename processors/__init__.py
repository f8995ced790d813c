"""Events, the stages that process them, the store, and the queries over it."""
