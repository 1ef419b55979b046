"""Where does the candidate gain: in which slices, on which models, at which tasks?"""
