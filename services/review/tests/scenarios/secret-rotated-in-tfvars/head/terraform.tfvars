p = "NEWtfv-222"
