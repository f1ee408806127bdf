# Tavaré (2004), section 5.10: p(Q, n) = 0.004973, shared among five roots as in Figure 5.10.
# Without theta, the run gives Figure 5.12, whose maximum is at 3.265 with a variance of 8.24.
data: {path: ../data/tavare_5_10.txt}
mutation: {type: infinite_sites, theta: 2, root: unknown}
engine: exact
