"""Trained models on new scans."""
