wis_cuda_program(fill SOURCES Fill.cu)
wis_cuda_program(fill-static SOURCES Fill.cu RUNTIME cudart_static)
wis_cuda_program(fill-sass SOURCES Fill.cu SASS 90 NO_PTX)
wis_cuda_program(fill-sass-ptx SOURCES Fill.cu SASS 90)
