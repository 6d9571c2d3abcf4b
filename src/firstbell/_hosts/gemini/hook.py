def happenings(r, e):
    return ()
