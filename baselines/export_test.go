package baselines

var RenamedTracks = renamedTracks
