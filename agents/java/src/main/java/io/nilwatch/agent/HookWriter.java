package io.nilwatch.agent;

import static org.objectweb.asm.Opcodes.ACC_PRIVATE;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACC_SYNTHETIC;
import static org.objectweb.asm.Opcodes.ACC_TRANSIENT;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.ASM9;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.H_INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.V1_7;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/**
 * Gives a class all of its hooks and a field for the agent's state, or else nothing. So the field
 * proves that the hooks are there.
 */
final class HookWriter extends ClassVisitor {
  private static final String BOOTSTRAP = "nilwatch$link";
  private static final String BOOTSTRAP_TYPE =
      "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;)"
          + "Ljava/lang/invoke/CallSite;";

  private final String owner;
  private final List<Hook> hooks;
  private final BitSet placed = new BitSet();

  private HookWriter(ClassWriter writer, String owner, List<Hook> hooks) {
    super(ASM9, writer);
    this.owner = owner;
    this.hooks = hooks;
  }

  static byte[] rewrite(byte[] original, List<Hook> hooks) throws IOException {
    ClassReader reader = new ClassReader(original);
    if (reader.readUnsignedShort(6) < V1_7) {
      throw new IllegalArgumentException("it was compiled for Java 6");
    }
    ClassWriter writer = new ClassWriter(reader, 0);
    HookWriter hooked = new HookWriter(writer, reader.getClassName(), hooks);
    reader.accept(hooked, 0);
    int missing = hooked.placed.nextClearBit(0);
    if (missing < hooks.size()) {
      throw new IllegalArgumentException("no known method " + hooks.get(missing).method());
    }
    int access = ACC_PRIVATE | ACC_TRANSIENT | ACC_SYNTHETIC;
    writer.visitField(access, Fields.STATE, "Ljava/lang/Object;", null, null).visitEnd();
    copyBootstrap(writer);
    return writer.toByteArray();
  }

  private static void copyBootstrap(ClassWriter writer) throws IOException {
    ClassVisitor copier =
        new ClassVisitor(ASM9) {
          @Override
          public @Nullable MethodVisitor visitMethod(
              int access, String name, String type, String signature, String[] exceptions) {
            return type.equals(BOOTSTRAP_TYPE)
                ? writer.visitMethod(
                    ACC_PRIVATE | ACC_STATIC | ACC_SYNTHETIC, BOOTSTRAP, type, null, null)
                : null;
          }
        };
    new ClassReader(HookLoader.bytesOf(Bootstrap.class.getName()))
        .accept(copier, ClassReader.SKIP_DEBUG);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String type, String signature, String[] exceptions) {
    MethodVisitor method = super.visitMethod(access, name, type, signature, exceptions);
    for (int i = 0; i < hooks.size(); i++) {
      Hook hook = hooks.get(i);
      if ((access & ACC_STATIC) == 0
          && name.equals(hook.method())
          && type.startsWith(hook.parameters())) {
        return new HookedMethod(method, i, Type.getArgumentCount(type));
      }
    }
    return method;
  }

  private final class HookedMethod extends MethodVisitor {
    private final int index;
    private final Hook hook;
    private final int arguments;

    HookedMethod(MethodVisitor method, int index, int arguments) {
      super(ASM9, method);
      this.index = index;
      this.hook = hooks.get(index);
      this.arguments = arguments;
    }

    @Override
    public void visitCode() {
      super.visitCode();
      if (hook.place() == Hook.Place.START) {
        callHook();
      }
    }

    @Override
    public void visitMethodInsn(int opcode, String of, String name, String type, boolean itf) {
      if (hook.place() == Hook.Place.STATIC_CALL
          && opcode == INVOKESTATIC
          && name.equals(hook.method())) {
        callHook();
      }
      super.visitMethodInsn(opcode, of, name, type, itf);
    }

    @Override
    public void visitInsn(int opcode) {
      if (hook.place() == Hook.Place.RETURN && opcode == ARETURN) {
        super.visitInsn(DUP);
        super.visitVarInsn(ALOAD, 0);
        call("(Ljava/lang/Object;L" + owner + ";)V");
      }
      super.visitInsn(opcode);
    }

    @Override
    public void visitMaxs(int stack, int locals) {
      super.visitMaxs(stack + 2 + arguments, locals);
    }

    private void callHook() {
      for (int slot = 0; slot <= arguments; slot++) {
        super.visitVarInsn(ALOAD, slot);
      }
      call("(L" + owner + ";" + hook.parameters().substring(1) + "V");
    }

    private void call(String type) {
      super.visitInvokeDynamicInsn(
          hook.method(), type, new Handle(H_INVOKESTATIC, owner, BOOTSTRAP, BOOTSTRAP_TYPE, false));
      placed.set(index);
    }
  }
}
