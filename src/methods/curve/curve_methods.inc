// The features of waveforms and of cycles, as in catalogue.inc. The first of each kind is its usual one.
METHOD(waveform_features, band_spectrum)
METHOD(waveform_features, levels)
METHOD(waveform_features, envelope_spectrum)
METHOD(cycle_features, segment_means)
METHOD(cycle_features, phase_extremes)
