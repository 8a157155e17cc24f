"""The one place that joins the tutor, replay and the experiment, lesson by lesson."""
