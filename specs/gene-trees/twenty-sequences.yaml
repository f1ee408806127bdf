# Tavaré (2004), section 5.11 and Figure 5.13. The maximum is at 1.4153; the notes print 1.40.
data: {path: ../data/tavare_5_11.txt}
mutation: infinite_sites
engine: exact
