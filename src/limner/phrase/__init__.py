"""The phrase-based system (Koehn et al. 2007, as Caglayan et al. 2016 use it in section 2.1)."""
