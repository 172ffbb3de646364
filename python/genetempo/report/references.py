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
TIMING = (
    "Yoneya T, Mamitsuka H (2007). A hidden Markov model-based approach for identifying timing "
    "differences in gene expression under different experimental factors. Bioinformatics "
    "23:842-849."
)
SEPARATION = (
    "Jaskowiak PA, Campello RJGB, Costa IG: the intrinsic separation ability (ISA) and its "
    "biological form (IBSA) for proximity measures."
)
CONSENSUS = (
    "Fern XZ, Brodley CE (2004): the hybrid bipartite graph formulation of cluster ensembles."
)
MODERATION = (
    "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Stat Appl Genet Mol Biol 3:3."
)
FDR = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. J R Stat Soc B "
    "57:289-300."
)
