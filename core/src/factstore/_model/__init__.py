"""The data that the SDK takes and returns: values, results, errors and limits."""
