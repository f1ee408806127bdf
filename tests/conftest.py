from hypothesis import settings

settings.register_profile("coalkit", derandomize=True, deadline=None, database=None)
settings.load_profile("coalkit")
