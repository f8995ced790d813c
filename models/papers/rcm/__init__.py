"""Rating and Comments Mining: recommend products from users' priorities among aspects."""
