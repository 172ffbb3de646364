"""The works that the reports cite."""

FUSION = (
    "Tsiporkova E, Boeva V (2008). Fusing time series expression data through hybrid aggregation "
    "and hierarchical merge."
)
REGULATION = (
    "de Lichtenberg U et al. (2005). Comparison of computational methods for the identification "
    "of cell cycle-regulated genes. Bioinformatics 21:1164-1171."
)
DTW = (
    "Sakoe H, Chiba S (1978). Dynamic programming algorithm optimization for spoken word "
    "recognition. IEEE Trans Acoust ASSP-26:43-49."
)
