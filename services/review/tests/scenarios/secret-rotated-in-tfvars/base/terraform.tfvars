p = "OLDtfv-111"
