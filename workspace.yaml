load_from:
  - python_module:
      module_name: pdf_assets.definitions
      location_name: pdf_assets
