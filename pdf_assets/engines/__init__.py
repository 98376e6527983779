"""The real work on files and text: conversion, PDF, OCR, analysis, and clients of other services."""
