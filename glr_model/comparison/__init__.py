"""Which feature map is better on the user's own sales, and why."""
