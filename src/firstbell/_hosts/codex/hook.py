def happenings(r, e):
    return ()


def with_its_model(e, l):
    return l
