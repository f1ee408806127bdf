"""The joint-distribution check of Geweke (2004), JASA 99, 799.

Parameters, genealogy, mutations and data are drawn from the model by a forward simulation that
shares no mathematics with the chain. Such a state is an exact draw from the posterior given
its data, so a proposal that is right changes the mean of no statistic.
"""
