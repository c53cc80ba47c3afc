"""`panel`: put people's time where a panel's members disagree."""
