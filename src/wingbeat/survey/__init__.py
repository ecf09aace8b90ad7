"""What a survey's recordings add up to: their sites, clocks and effort."""
