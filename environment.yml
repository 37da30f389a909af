# In a clone: conda env create -f environment.yml
# conda-forge has PyBullet ready-built for every Python and system, so nothing is compiled.
name: platepatrol
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pybullet
  - pip
  - pip:
      - .
