"""Tools for plugin authors: a catalogue, a conformance kit and package templates."""
