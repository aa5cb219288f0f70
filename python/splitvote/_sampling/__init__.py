"""Monte Carlo estimates of contested rounds, from one point to a resumable sweep."""
