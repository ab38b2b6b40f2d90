"""How the Cython kernels are compiled. Everything else, their list included, is in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Cython's support code, such as memory views, is most of a kernel's C. Here it is compiled once for all.
SUPPORT = "heritrix_py._cython_support"
# Their loops over a block of postings have so little in them that unrolling saves a tenth of a query.
UNROLLED = ("indexer.postings.", "indexer.matching.")


class BuildKernels(build_ext):
    """Translate and compile on every core, and keep the generated C out of the source folders."""

    def run(self):
        self.parallel = self.parallel or os.cpu_count()
        translated = cythonize(
            self.extensions,
            build_dir=self.build_temp,
            force=self.force,
            nthreads=self.parallel,
            shared_utility_qualified_name=SUPPORT,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().run()

    def build_extension(self, extension):
        # Python's own flags ask gcc and clang for debugging symbols, which are slow to make.
        if self.compiler.compiler_type == "unix" and not self.debug:
            extension.extra_compile_args = [*extension.extra_compile_args, "-g0"]
            if extension.name.startswith(UNROLLED):
                extension.extra_compile_args.append("-funroll-loops")
        super().build_extension(extension)


if __name__ == "__main__":
    setup(cmdclass={"build_ext": BuildKernels}, ext_modules=[Extension(SUPPORT, sources=[])])
