"""Topic models, and the stages that tune, clean and label them."""
