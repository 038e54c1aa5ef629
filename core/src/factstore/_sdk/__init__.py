"""The SDK's entry points: `Store`, and its calls at module level."""
