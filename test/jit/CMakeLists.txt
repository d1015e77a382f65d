wis_cuda_program(fence-sweep SOURCES fence/Sweep.cu)
